"""What a call to a paid tool buys, and what it costs."""

import hashlib
import json
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from typing import Any

from policy.expressions import Expression, ExpressionError, Scope
from policy.verdicts import Purchase
from risk.enums import Risk
from risk.steps import Finding

UNKNOWN_ITEM = "(unknown)"
MAX_ITEM_LENGTH = 200
MAX_COST = Decimal(10) ** 12


@dataclass(frozen=True, slots=True)
class Pricing:
    item: Expression
    cost: Expression
    window_seconds: int

    def price(self, scope: Scope) -> tuple[Purchase, list[Finding]]:
        """If one half fails the other is kept, so that it still counts as a repeat or as spending."""
        item, cost, failures = UNKNOWN_ITEM, Decimal(0), []
        try:
            item = _name_item(self.item.evaluate(scope))
        except ExpressionError as error:
            failures.append(f"What this buys could not be worked out: {error}.")
        try:
            cost = _round_cost(self.cost.evaluate(scope))
        except ExpressionError as error:
            failures.append(f"What this costs could not be worked out, so no budget has counted it: {error}.")
        findings = [Finding("expression-failed", Risk.HIGH, message) for message in failures]
        return Purchase(item, cost, self.window_seconds), findings


def _name_item(value: Any) -> str:
    """3, 3.0 and "3" are one item, so that spelling it another way does not buy it again."""
    spelt = _spell(value)
    name = spelt if isinstance(spelt, str) else json.dumps(spelt, sort_keys=True, ensure_ascii=False)
    if value is None or not name:
        raise ExpressionError("the item is empty")
    if len(name) <= MAX_ITEM_LENGTH:
        return name
    return f"{name[: MAX_ITEM_LENGTH - 33]}…{hashlib.sha256(name.encode()).hexdigest()[:32]}"


def _spell(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _spell(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_spell(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.strip() if isinstance(value, str) else json.dumps(value, default=str)


def _round_cost(value: Any) -> Decimal:
    try:
        cost = Decimal(str(value))
    except InvalidOperation:
        raise ExpressionError("the cost is not a number") from None
    if not cost.is_finite() or cost >= MAX_COST:
        raise ExpressionError("the cost is out of range")
    if cost < 0:
        raise ExpressionError("the cost is negative")
    return abs(cost).quantize(Decimal("0.000001"), ROUND_HALF_UP)
