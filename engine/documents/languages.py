"""The languages that are told apart, by their ISO 639-1 codes, and the words that say little in each."""

from engine.documents.spelling import plain

NAMES = dict(
    entry.split(":")
    for entry in """af:Afrikaans am:Amharic ar:Arabic az:Azerbaijani be:Belarusian bg:Bulgarian bn:Bengali ca:Catalan
    cs:Czech cy:Welsh da:Danish de:German el:Greek en:English eo:Esperanto es:Spanish et:Estonian eu:Basque fa:Persian
    fi:Finnish fr:French ga:Irish gu:Gujarati he:Hebrew hi:Hindi hr:Croatian hu:Hungarian hy:Armenian id:Indonesian
    is:Icelandic it:Italian ja:Japanese ka:Georgian kk:Kazakh km:Khmer kn:Kannada ko:Korean lo:Lao lt:Lithuanian
    lv:Latvian mk:Macedonian ml:Malayalam mn:Mongolian mr:Marathi ms:Malay mt:Maltese my:Burmese ne:Nepali nl:Dutch
    no:Norwegian pa:Punjabi pl:Polish pt:Portuguese ro:Romanian ru:Russian si:Sinhala sk:Slovak sl:Slovenian
    sq:Albanian sr:Serbian st:Sesotho sv:Swedish sw:Swahili ta:Tamil te:Telugu th:Thai tl:Tagalog tr:Turkish
    uk:Ukrainian ur:Urdu uz:Uzbek vi:Vietnamese yi:Yiddish zh:Chinese""".split()  # noqa: SIM905
)
"""In English. In lower case, a name is also that of the language's Snowball stemmer, if it has one."""

_FUNCTION_WORDS = {
    "en": """a about after all also am an and any are as at be because been before being but by can could did do does
        doing for from had has have he her here him his how i if in into is it its just me my no not of on or our
        please s she should so some such t than that the their them then there these they this those to us was we were
        what when where which while who why will with would you your""",
    "de": """aber alle als also am an auch auf aus bei beim bin bis bitte da damit dann darf das dass dem den denn der
        des die dies diese diesem diesen dieser dieses doch du durch ein eine einem einen einer eines er es euch fur
        fuer gibt habe haben hat ich ihnen ihr ihre ihrem ihren ihrer im in ist kann kein keine konnen man mein meine
        meinem meinen meiner mich mir mit muss nach nicht noch nur ob oder sein sich sie sind so soll uber um und uns
        unser unsere vom von vor wann war warum was welche welchem welchen welcher welches wenn wer werden wie wir
        wird wo wurde zu zum zur""",
    "fr": """a au aux avec c ce ces cette comment d dans de des du elle en est et il ils j je l la le les leur m ma
        mais me mes mon n ne nos notre nous on ou par pas peut pour pourquoi puis qu quand que quel quelle quelles
        quels qui s sa se ses si son sont sur un une vos votre vous y""",
    "es": """a al como con cual cuando cuanto de del donde el en es esta este hay la las le lo los mas me mi mis no
        nos o para pero por puede puedo que se si sin sobre son su sus tu un una y yo""",
    "it": """a ai al alla anche che ci come con cosa da dei del della delle di dove e gli ha ho i il in io l la le lo
        ma mi mia mio nel nella non o per perche piu posso puo quale quando quanto questo se si sono su un una""",
    "nl": """aan als bij dan dat de deze die dit een en er heb heeft het hoe ik in is je kan kunt maar met mijn naar
        niet of om ons onze ook op te u uit uw van voor waar wanneer wat we welke wij worden wordt zijn""",
    "pt": """a ao as com como da das de do dos e em esta este eu mais mas meu minha na nao nas no nos o onde os ou
        para pode por posso qual quando quanto que sao se sem seu sua um uma voce""",
    "ru": "а бы в вы где да для до если же за и из или к как когда ли мне мы на не но о от по при с то у что это я",
    "ar": """أن أو أي أين إذا إلى التي الذي أنا بعد ثم على عن عند في قبل قد كان كل كم كيف لا لماذا ما ماذا متى مع من
        نحن هذا هذه هل هو هي و""",
    "ca": """a al als amb aquest aquesta com d de del dels el els en es és hi i l la les meu meva no o on per però puc
        quan quant que quin quina si són un una""",
    "cs": """a aby ale by co do i jak jaká jaké jaký je jsem jsou k kde kdy když kolik která které který mi mohu můj
        na nebo o od po pro proč při s se si to u v vám ve z za že""",
    "da": """af at de dem den denne der det dette din du eller en er et for fra har hvad hvilke hvilken hvis hvor
        hvordan hvornår i ikke jeg jeres kan med mig min og om på skal som til vi vil vores""",
    "el": """αν από για δεν είναι ένα η θα και με μια μου μπορώ να ο οι ποια ποιο πόσο πότε που πως σας σε στα στη
        στην στο τα τη την της τι το τον του των""",
    "eo": "al ĉu da de en estas kaj ke kiam kie kiel kio kiom kiu kun la mi ne ni por povas pri sed vi",
    "et": """aga ei et ja ka kas kes kui kuidas kus ma me meie miks millal mis mida minu ning oli oma on saab saan
        seda see te teie või""",
    "eu": "al baina bat da dago dira du dut edo ere eta ez hau ni nire noiz nola non zein zenbat zer zure",
    "fa": "آن آیا از است اگر این با برای به تا چطور چگونه چند چه در را شما کجا که ما من می ها های هم و یا",
    "fi": """ei että he ja jos joka kanssa kuin kuinka kun me miksi mikä milloin minun minä missä miten mitä mutta
        myös ole olen on onko ovat se sekä tai te tämä voi voiko voin voinko""",
    "ga": "ag agus an ar atá cad cathain conas de do go i is le mé mo na ní nó sa sé seo sí sin tá",
    "hi": """आप इस और कब कहाँ का कि कितना की के कैसे को क्या क्यों तो नहीं ने पर भी मुझे में मेरा मैं यह या से हम है
        हैं हो""",
    "hu": "a az de egy és ez ha hogy hogyan hol is lehet meg mennyi mi miért mikor milyen mit nem vagy van vannak",
    "hy": "այդ այս ես եմ են եք է ինչ ինչպես ինչու իմ և երբ թե կամ համար հետ մենք որ որտեղ ու",
    "id": """ada adalah akan anda apa apakah atau bagaimana berapa bisa dalam dan dapat dari dengan di ini itu jika
        kami kapan ke mana pada saya tidak untuk yang""",
    "lt": """ar arba aš bet galiu į ir iš jei jūs kad kada kaip kas kiek kodėl kokia koks kur mano mes ne nuo o su tai
        už yra""",
    "ne": "अनि कति कसरी कहाँ कहिले का किन के को छ छन् तपाईं पनि म मा मेरो यो र लागि वा हामी हो",
    "no": """å av de den denne dere deres det dette din du eller en er et for fra har hva hvilke hvilken hvis hvor
        hvordan i ikke jeg kan med meg min når og om på skal som til vi vil""",
    "pl": """a aby ale co czy dla dlaczego do gdzie i ile jak jaka jaki jakie jest jeśli kiedy która które który lub
        mi mogę mój można na nie o od oraz po przez są się to w z za że""",
    "ro": """a al ale ar că când cât ce cu cum dacă dar de din este eu în la mai meu nu o pe pentru pot să sau se și
        sunt un unde""",
    "sr": """ali da do gde gdje i ili iz ja je kada kako koja koje koji koliko li mi mogu na ne od po sa sam se su šta
        što u za""",
    "st": "a ba e empa eng ha ho joang ka kae kapa ke le na neng o re sa se tsa ya",
    "sv": """är att av de den denna det detta din du eller en ett för från har hur i inte jag kan med mig min när ni
        och om på ska som till vad var varför vi vilka vilken""",
    "ta": "அது அல்லது இது இந்த உங்கள் எங்கே எப்படி எப்போது எவ்வளவு என் என்ன ஏன் ஒரு நான் நீங்கள் மற்றும்",
    "tr": "ama bir bu da daha de hangi için ile kaç kadar ki kim mi mu nasıl ne neden nedir nerede ve veya ya",
    "yi": "אויף און איז איך אין דאָס דאס די דער װאָס וואָס וואס ווי ווען זענען מיט מיר ניט פֿאַר פֿון פון צו",
}

FUNCTION_WORDS = {code: frozenset(map(plain, words.split())) for code, words in _FUNCTION_WORDS.items()}
"""Of each language that has a stemmer, without accents. They find no passage by themselves."""

STEMMED_AS = {code: code for code in FUNCTION_WORDS}
"""The language whose stemmer a language uses: its own, or that of a close relative."""
STEMMED_AS |= {"af": "nl", "be": "ru", "bg": "ru", "hr": "sr", "mk": "ru", "ms": "id", "sk": "cs", "uk": "ru"}

SMALL_TALK = frozenset(
    """afternoon alright bye cheers cool day evening fine good goodbye great hello hey hi lot morning much nice night ok
    okay perfect sorry thank thanks thx today very welcome yeah yes
    abend alles dank danke geht gut guten hallo ja klar moin morgen nein prima servus super tag tschuss vielen
    beaucoup bonjour bonsoir merci non oui revoir salut adios buenas buenos dias gracias hola muchas noches tardes
    buonasera buongiorno ciao grazie bedankt doei goedemiddag goedemorgen hoi nee bom dia obrigada obrigado oi ola sim
    день добрыи здравствуите нет пока привет спасибо
    ahoj czesc dekuji dziekuje hej hei kiitos koszonom merhaba multumesc tack takk tesekkurler ευχαριστω شكرا مرحبا
    """.split()  # noqa: SIM905
)
"""Greetings, thanks and the like. A message of only these and function words asks nothing of the documents."""
