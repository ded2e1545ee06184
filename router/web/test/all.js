import "./conversation";
import "./identities";
import "./surroundings";
import "./transcript";
