// The words of the chat component, as the console shows it.

import words from "../../../../channels/web/words/en.json";
import type { Wording } from "../chat/words";

export const ENGLISH: Wording = { language: "en", words };
