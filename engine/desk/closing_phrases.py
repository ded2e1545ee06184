"""The phrases with which people end a conversation, as regular expressions in lower case, with spaces for punctuation.

Each entry is one language: English, German, French, Spanish, Italian, Dutch, Portuguese and Russian.
"""

CLOSING = (
    "(many |big )?thanks( a lot| a million| a bunch| so much| very much)?|thank (you|u)( (so|very) much| kindly)?"
    "|thankyou|thanx|thx|ty|cheers|(much |really |i |i really )?appreciated?( it| that| your help)?|(good ?)?bye"
    "|see you|take care|have a (nice|good|great|lovely) (day|evening|night|weekend|one)|you too|same to you"
    "|ok|okay|alright|all right|great|perfect|awesome|nice|brilliant|excellent|wonderful|lovely|cool|got it|will do"
    "|sounds (good|great)|understood",
    "danke( ?schön| sehr| vielmals)?|(vielen |herzlichen |besten |lieben |tausend )+dank|ich danke|tschüss?|ciao"
    "|auf wiedersehen|bis (dann|bald)|(einen )?schönen (tag|abend)|(ein )?schönes wochenende|super|prima|perfekt"
    "|alles klar|klasse|top|in ordnung|sehr gut|verstanden",
    "(un grand )?merci( beaucoup| bien| infiniment)?|je (vous|te) remercie|au revoir|à bientôt"
    "|(bonne|belle) (journée|soirée)|bon week ?end|parfait|génial|d accord|très bien|entendu",
    "(muchas |muchísimas |mil )?gracias|adiós|hasta (luego|pronto)|(que tengas? )?(un )?buen día|perfecto|genial"
    "|vale|de acuerdo|muy bien|entendido",
    "(tante |molte )?grazie( mille| tante)?|(la|ti|vi) ringrazio|arrivederci|a presto|buona (giornata|serata)"
    "|perfetto|ottimo|va bene|d accordo",
    "(heel erg |hartelijk |erg )?bedankt|dank ?(je|u) ?(wel)?|hartelijk dank|doei|tot ziens"
    "|(nog een )?fijne (dag|avond)|fijn weekend|helemaal goed",
    "(muito )?obrigad[oa]|valeu|tchau|adeus|até (logo|mais|breve)|tenha um bom dia|perfeito|ótimo|está bem|entendi",
    "(большое |огромное )?спасибо( большое| огромное)?|благодарю|пока|до свидания|всего (доброго|хорошего)"
    "|хорошего дня|отлично|хорошо|понятно|ок",
    "谢谢[你您]?|(どうも)?ありがとう(ございます|ございました)?|👍|🙏|👌|👋|😊|🙂|😀|😃|❤",
)
"""Thanks, a goodbye or an assent. Each closes by itself."""

BESIDE = (
    "and|again|anyway|then|oh|ah|for now|for (everything|that|this|helping( me)?|sorting (it|that|this)( out)?)"
    "|for (all )?(the|your) (quick |fast |great |kind )?(help|reply|answer|response|support|time|info|information)"
    "|(that|it|this)( really)? (helps|helped|works|worked)( a lot| now)?|all (good|sorted)"
    "|(that s|thats|that is|that was|you were|you ve been|you have been)( (very|really|so))? (great|perfect|helpful)"
    "|very (helpful|kind)",
    "und|dann|noch|nochmals?|auch|ihnen|dir|euch|gut|ebenso|gleichfalls|dafür|für alles"
    "|für (die|ihre|deine|eure) (schnelle |nette |tolle )?(hilfe|antwort|auskunft|info|mühe|unterstützung|rückmeldung)"
    "|(das|es) hat( mir)?( sehr)? (geholfen|geklappt|funktioniert)|(jetzt|es) (geht|klappt|funktioniert) (es|jetzt)",
    "et|encore|à (vous|toi)( aussi)?|pour tout|(pour|de) (votre|ton|ta|l|la) (aide|réponse)( rapide)?|ça marche|c est",
    "y|muy amable|igualmente|por todo|por (su|tu|la) (ayuda|respuesta|atención)|ya funciona",
    "e|ancora|gentilissim[oa]|(di|per) tutto|(per l|dell|per il (suo|tuo)) aiuto|per la risposta|ora funziona",
    "en|nogmaals|voor alles|voor (de|het|je|uw) (snelle )?(hulp|antwoord|reactie)|het werkt( nu)?",
    "por tudo|pela( sua)? (ajuda|resposta|atenção)|(agora )?funcionou",
    "и|вам|тебе|ещё раз|за (помощь|ответ|всё)|всё работает",
)
"""What may stand beside a closing."""

NOTHING_MORE = (
    "(that s|thats|that is|that was|that s been|that will be|that ll be) (all|it|everything)|nothing else|i m all set",
    "das (war|wär|wäre|ist) alles|das (war|wär|wäre) ?(s|es)( schon)?|sonst nichts",
    "(c est|ce sera) tout|rien d autre",
    "(eso )?es todo|nada más",
    "è tutto|nient altro",
    "dat (was|is) (alles|het)",
    "(é|era) (só isso|tudo)|mais nada",
    "это всё|больше ничего",
)
"""With a closing, it also ends a conversation in which the staff have just asked something."""

NO = ("no|nope|nein|nee|non|não|нет",)
"""Like `NOTHING_MORE`, but only after a question. After a statement it may be a protest."""
