"""What a contact is told when there is no ordinary reply. A notice holds no internals."""

from collections.abc import Mapping

CATALOGUE: dict[str, dict[str, str]] = {
    "agent_not_published": {
        "en": "This assistant is not available yet. Please try again later.",
        "de": "Dieser Assistent ist noch nicht verfügbar. Bitte versuchen Sie es später noch einmal.",
    },
    "message_too_long": {
        "en": "Your message is too long, so I have not read it. Please send it in shorter parts.",
        "de": "Ihre Nachricht ist zu lang, daher habe ich sie nicht gelesen. Bitte senden Sie sie in kürzeren Teilen.",
    },
    "context_too_small": {
        "en": "That is more than I can take in at once. Please try again with less.",
        "de": "Das ist mehr, als ich auf einmal erfassen kann. Bitte versuchen Sie es mit weniger.",
    },
    "queue_full": {
        "en": "Too many messages are waiting. Please wait for my answer, then send yours again.",
        "de": "Es warten zu viele Nachrichten. Bitte warten Sie meine Antwort ab und senden Sie Ihre dann erneut.",
    },
    "rate_limited": {
        "en": "You are writing faster than I can read. Please wait a minute, then send that again.",
        "de": "Sie schreiben schneller, als ich lesen kann. Bitte warten Sie eine Minute "
        "und senden Sie die Nachricht dann erneut.",
    },
    "budget_spent": {
        "en": "I cannot answer any more messages today. Please try again tomorrow.",
        "de": "Ich kann heute keine weiteren Nachrichten beantworten. Bitte versuchen Sie es morgen wieder.",
    },
    "monthly_budget_spent": {
        "en": "I cannot answer at the moment, I am sorry. Please contact our team in another way.",
        "de": "Ich kann zurzeit leider nicht antworten. Bitte wenden Sie sich auf anderem Weg an unser Team.",
    },
    "failed": {
        "en": "Sorry, I could not answer just now. Please try again in a moment.",
        "de": "Entschuldigung, ich konnte gerade nicht antworten. Bitte versuchen Sie es gleich noch einmal.",
    },
    "limit_reached": {
        "en": "I had to pause before I was finished. Write to me again and I will carry on from here.",
        "de": "Ich musste unterbrechen, bevor ich fertig war. Schreiben Sie mir erneut, dann mache ich hier weiter.",
    },
    "cut_off": {
        "en": "This answer was cut off and is incomplete. Please ask again before you rely on it.",
        "de": "Diese Antwort wurde abgebrochen und ist unvollständig. Bitte fragen Sie noch einmal nach, "
        "bevor Sie sich darauf verlassen.",
    },
    "reply_withheld": {
        "en": "I cannot share that. Is there something else I can help with?",
        "de": "Das kann ich nicht weitergeben. Kann ich Ihnen anders helfen?",
    },
    "link_removed": {"en": "link removed", "de": "Link entfernt"},
    "delayed": {
        "en": "This is taking longer than usual. I have your message, so there is no need to send it again.",
        "de": "Das dauert länger als sonst. Ihre Nachricht ist angekommen, Sie müssen sie nicht erneut senden.",
    },
    "attachment_not_read": {
        "en": "I could not read this:",
        "de": "Das konnte ich nicht lesen:",
    },
    "too_many_uploads": {
        "en": "I cannot take any more files today. You can still write to me.",
        "de": "Ich kann heute keine weiteren Dateien annehmen. Sie können mir aber weiterhin schreiben.",
    },
    "attachment_partly_read": {
        "en": "I could read only a part of this:",
        "de": "Davon konnte ich nur einen Teil lesen:",
    },
    "sources": {"en": "Sources:", "de": "Quellen:"},
    "greeting": {
        "en": "Hello! You are writing with an AI assistant. It can make mistakes.",
        "de": "Guten Tag! Sie schreiben mit einem KI-Assistenten. Er kann Fehler machen.",
    },
    "privacy": {
        "en": "How we handle your data:",
        "de": "So gehen wir mit Ihren Daten um:",
    },
    "new_session": {
        "en": "Let us start afresh. How can I help?",
        "de": "Fangen wir neu an. Wie kann ich helfen?",
    },
    "handed_over": {
        "en": "A member of our team is taking over this conversation.",
        "de": "Ein Mitglied unseres Teams übernimmt dieses Gespräch.",
    },
    "resolved": {
        "en": "Our team has closed this conversation. If you write again, the AI assistant will answer.",
        "de": "Unser Team hat dieses Gespräch abgeschlossen. Wenn Sie erneut schreiben, antwortet der KI-Assistent.",
    },
    "still_waiting": {
        "en": "Sorry to keep you waiting. Our team has been reminded of your message.",
        "de": "Entschuldigen Sie die Wartezeit. Unser Team wurde an Ihre Nachricht erinnert.",
    },
    "nobody_came": {
        "en": "Sorry, nobody from our team is free at the moment.",
        "de": "Leider ist gerade niemand aus unserem Team frei.",
    },
    "outside_hours": {
        "en": "Our team is away at the moment.",
        "de": "Unser Team ist gerade nicht erreichbar.",
    },
    "follow_up": {
        "en": "Your request has been noted, and a member of the team will get back to you.",
        "de": "Ihr Anliegen ist notiert, und jemand aus dem Team meldet sich bei Ihnen.",
    },
    "leave_address": {
        "en": "If you would like the answer elsewhere, send your email address, or your phone number with its "
        "country code.",
        "de": "Wenn Sie die Antwort woanders erhalten möchten, senden Sie Ihre E-Mail-Adresse oder Telefonnummer.",
    },
    "address_saved": {
        "en": "Thank you. Our team will reach you there.",
        "de": "Vielen Dank. Unser Team meldet sich dort bei Ihnen.",
    },
    "confirm": {"en": "Shall I go ahead with this?", "de": "Soll ich das so ausführen?"},
    "confirm_yes": {"en": "Yes", "de": "Ja"},
    "confirm_no": {"en": "No", "de": "Nein"},
    "choice_closed": {
        "en": "That choice is not open to you any more, so nothing was done.",
        "de": "Diese Auswahl steht Ihnen nicht mehr offen, daher wurde nichts getan.",
    },
    "awaiting_approval": {
        "en": "Our team has to approve this first. You will hear from us here.",
        "de": "Unser Team muss das erst freigeben. Sie hören hier von uns.",
    },
    "action_done": {
        "en": "What you asked for has been carried out.",
        "de": "Ihr Auftrag wurde ausgeführt.",
    },
    "action_not_done": {
        "en": "What you asked for has not been carried out.",
        "de": "Ihr Auftrag wurde nicht ausgeführt.",
    },
    "action_unknown": {
        "en": "We cannot tell yet whether what you asked for was carried out. Our team has been told.",
        "de": "Wir wissen noch nicht, ob Ihr Auftrag ausgeführt wurde. Unser Team ist informiert.",
    },
    "linked": {
        "en": "This chat is now linked to the account that the link came from. If that is not yours, tell us at once.",
        "de": "Dieser Chat ist jetzt mit dem Konto verknüpft, von dem der Link stammt. Falls das nicht Ihres ist, "
        "sagen Sie uns bitte sofort Bescheid.",
    },
    "link_refused": {
        "en": "That link cannot be used. It works once, for 15 minutes, in a private chat that is not linked yet.",
        "de": "Dieser Link ist nicht verwendbar. Er gilt einmal, 15 Minuten lang und nur in einem privaten Chat, "
        "der noch nicht verknüpft ist.",
    },
}

ABOUT_ACTIONS = ("awaiting_approval", "action_done", "action_not_done", "action_unknown")
"""These stand in for a reply that would have told what has become of an action."""

Overrides = Mapping[str, Mapping[str, str]]


def notice(key: str, language: str | None, default: str = "en", overrides: Overrides | None = None) -> str:
    """The text in the contact's language if there is one, else in the agent's, else in English."""
    texts = {**CATALOGUE[key], **(overrides or {}).get(key, {})}
    wanted = (language or "").lower().replace("_", "-").partition("-")[0]
    return texts.get(wanted) or texts.get(default) or texts["en"]
