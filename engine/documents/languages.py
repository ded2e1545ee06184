"""The languages whose words are stemmed, each under the letter that marks its terms in the index.

Their function words tell them apart, and find no passage by themselves. They are written without accents.
"""

LANGUAGES = {
    "e": (
        "english",
        """a about after all also am an and any are as at be because been before being but by can could did do does
        doing for from had has have he her here him his how i if in into is it its just me my no not of on or our
        please s she should so some such t than that the their them then there these they this those to us was we
        were what when where which while who why will with would you your""",
    ),
    "d": (
        "german",
        """aber alle als also am an auch auf aus bei beim bin bis bitte da damit dann darf das dass dem den denn der
        des die dies diese diesem diesen dieser dieses doch du durch ein eine einem einen einer eines er es euch fur
        fuer gibt habe haben hat ich ihnen ihr ihre ihrem ihren ihrer im in ist kann kein keine konnen man mein meine
        meinem meinen meiner mich mir mit muss nach nicht noch nur ob oder sein sich sie sind so soll uber um und uns
        unser unsere vom von vor wann war warum was welche welchem welchen welcher welches wenn wer werden wie wir
        wird wo wurde zu zum zur""",
    ),
    "f": (
        "french",
        """a au aux avec c ce ces cette comment d dans de des du elle en est et il ils j je l la le les leur m ma mais
        me mes mon n ne nos notre nous on ou par pas peut pour pourquoi puis qu quand que quel quelle quelles quels
        qui s sa se ses si son sont sur un une vos votre vous y""",
    ),
    "s": (
        "spanish",
        """a al como con cual cuando cuanto de del donde el en es esta este hay la las le lo los mas me mi mis no nos
        o para pero por puede puedo que se si sin sobre son su sus tu un una y yo""",
    ),
    "i": (
        "italian",
        """a ai al alla anche che ci come con cosa da dei del della delle di dove e gli ha ho i il in io l la le lo ma
        mi mia mio nel nella non o per perche piu posso puo quale quando quanto questo se si sono su un una""",
    ),
    "n": (
        "dutch",
        """aan als bij dan dat de deze die dit een en er heb heeft het hoe ik in is je kan kunt maar met mijn naar niet
        of om ons onze ook op te u uit uw van voor waar wanneer wat we welke wij worden wordt zijn""",
    ),
    "p": (
        "portuguese",
        """a ao as com como da das de do dos e em esta este eu mais mas meu minha na nao nas no nos o onde os ou para
        pode por posso qual quando quanto que sao se sem seu sua um uma voce""",
    ),
    "r": (
        "russian",
        "а бы в вы где да для до если же за и из или к как когда ли мне мы на не но о от по при с то у что это я",
    ),
}

FUNCTION_WORDS = {letter: frozenset(words.split()) for letter, (_, words) in LANGUAGES.items()}

SMALL_TALK = frozenset(
    """afternoon alright bye cheers cool day evening fine good goodbye great hello hey hi lot morning much nice night ok
    okay perfect sorry thank thanks thx today very welcome yeah yes
    abend alles dank danke geht gut guten hallo ja klar moin morgen nein prima servus super tag tschuss vielen
    beaucoup bonjour bonsoir merci non oui revoir salut adios buenas buenos dias gracias hola muchas noches tardes
    buonasera buongiorno ciao grazie bedankt doei goedemiddag goedemorgen hoi nee bom dia obrigada obrigado oi ola sim
    день добрыи здравствуите нет пока привет спасибо""".split()  # noqa: SIM905
)
"""Greetings, thanks and the like. A message of only these and function words asks nothing of the documents."""
