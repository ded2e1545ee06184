"""What agents did and what it cost. `rollup` sums up the turns' counters, and `figures` reads the sums."""

from engine.insight.budget import Budget, BudgetSettings
from engine.insight.comparison import Comparison
from engine.insight.figures import Dimension, Figures
from engine.insight.rollup_service import Insight
from engine.insight.unanswered import Unanswered

__all__ = [
    "Budget",
    "BudgetSettings",
    "Comparison",
    "Dimension",
    "Figures",
    "Insight",
    "Unanswered",
    "budget",
    "comparison",
    "figures",
    "rollup_steps",
    "unanswered",
]
