// The words around the chat. `refusals` has those that are no notice of the agent, by their code.

import type { Language } from "../chat/words";

const en = {
  title: "Assistant",
  greeting: "Hello! How can I help?",
  withAi: "AI assistant",
  withStaff: "You are writing with our team",
  aiNotice: "Answers come from an AI and can be wrong.",
  privacy: "Privacy",
  close: "Close chat",
  new: "New conversation",
  confirmNew: "Start afresh? You will no longer see this conversation.",
  cancel: "Cancel",
  password: "Password",
  unlock: "Open chat",
  retry: "Try again",
  refusals: {
    no_such_chat: "This chat is not available. The link may be incomplete, or may have been withdrawn.",
    link_expired: "This link has expired. Please ask for a new one.",
    link_used_up: "This link has reached its limit of messages.",
    password_required: "Enter the password to open this chat.",
    wrong_password: "That is not the password.",
    too_many_attempts: "Too many wrong passwords. Please try again in a quarter of an hour.",
    identity_refused: "We could not confirm your sign-in. Please reload the page.",
    too_many_uploads: "No more files can be sent today.",
    too_many_attachments: "That is too many files for one message.",
    attachment_too_large: "A file is too large.",
    body_too_large: "That is too large to send.",
    internal_error: "Something went wrong. Please try again.",
  },
};

const de: typeof en = {
  title: "Assistent",
  greeting: "Guten Tag! Wie kann ich helfen?",
  withAi: "KI-Assistent",
  withStaff: "Sie schreiben mit unserem Team",
  aiNotice: "Die Antworten gibt eine KI. Sie kann sich irren.",
  privacy: "Datenschutz",
  close: "Chat schließen",
  new: "Neues Gespräch",
  confirmNew: "Neu beginnen? Dieses Gespräch sehen Sie dann nicht mehr.",
  cancel: "Abbrechen",
  password: "Passwort",
  unlock: "Chat öffnen",
  retry: "Erneut versuchen",
  refusals: {
    no_such_chat: "Dieser Chat ist nicht verfügbar. Der Link ist vielleicht unvollständig oder wurde zurückgezogen.",
    link_expired: "Dieser Link ist abgelaufen. Bitte fragen Sie nach einem neuen.",
    link_used_up: "Über diesen Link können keine weiteren Nachrichten gesendet werden.",
    password_required: "Geben Sie das Passwort ein, um diesen Chat zu öffnen.",
    wrong_password: "Das Passwort stimmt nicht.",
    too_many_attempts: "Zu viele falsche Passwörter. Bitte versuchen Sie es in einer Viertelstunde erneut.",
    identity_refused: "Wir konnten Ihre Anmeldung nicht bestätigen. Bitte laden Sie die Seite neu.",
    too_many_uploads: "Heute können keine weiteren Dateien gesendet werden.",
    too_many_attachments: "Das sind zu viele Dateien für eine Nachricht.",
    attachment_too_large: "Eine Datei ist zu groß.",
    body_too_large: "Das ist zu groß zum Senden.",
    internal_error: "Etwas ist schiefgegangen. Bitte versuchen Sie es erneut.",
  },
};

export const WORDS: Record<Language, typeof en> = { en, de };

export function refusalText(code: string, language: Language): string | undefined {
  return (WORDS[language].refusals as Record<string, string>)[code];
}
