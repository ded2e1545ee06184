import "./conversation";
import "./identities";
import "./transcript";
