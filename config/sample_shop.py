"""The API of the sample shop: `python3 sample_shop.py PORT`. It listens on loopback, and forgets all when it ends."""

import json
import secrets
import sys
import threading
import time
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

CODE_SECONDS = 600
CUSTOMERS = {"ada@example.com": "c-1", "bob@example.com": "c-2"}
ORDERS = {
    ("c-1", "1001"): ("Touring panniers", Decimal(189)),
    ("c-1", "1002"): ("Bell", Decimal("19.90")),
    ("c-2", "1003"): ("Helmet", Decimal(79)),
}

Answer = tuple[int, Any]


class Shop:
    def __init__(self) -> None:
        self._codes: dict[str, tuple[str, float]] = {}
        self._refunded = dict.fromkeys(ORDERS, Decimal(0))

    def answer(self, method: str, path: str, body: Any) -> Answer:
        match method, path.strip("/").split("/"), body:
            case "POST", ["codes"], {"email": str(email)}:
                return self._send_code(email.strip().lower())
            case "POST", ["codes", "check"], {"email": str(email), "code": str(code)}:
                return self._check_code(email.strip().lower(), code.strip())
            case "GET", ["mailbox"], _:  # It stands in for the customers' email. A real shop has no such route.
                return 200, {email: code for email, (code, _) in self._codes.items()}
            case "GET", ["customers", customer, "orders", order], _ if (customer, order) in ORDERS:
                item, price = ORDERS[customer, order]
                return 200, {"item": item, "paid": float(price), "refunded": float(self._refunded[customer, order])}
            case "POST", ["customers", customer, "orders", order, "refunds"], {"amount": int() | float() as amount}:
                return self._refund((customer, order), Decimal(repr(float(amount))))
        return 404, {"error": "There is no such order or route."}

    def _send_code(self, email: str) -> Answer:
        """The answer does not tell who is a customer, and nobody gets a second code while one is valid."""
        if email in CUSTOMERS and self._codes.get(email, ("", 0))[1] < time.time():
            self._codes[email] = f"{secrets.randbelow(10**6):06}", time.time() + CODE_SECONDS
        return 200, {"note": "If this address has an account, a code has been sent to it."}

    def _check_code(self, email: str, given: str) -> Answer:
        code, valid_until = self._codes.get(email, ("", 0))
        if valid_until < time.time() or not secrets.compare_digest(given.encode(), code.encode()):
            return 200, {"ok": False}
        del self._codes[email]
        return 200, {"ok": True, "customer": {"id": CUSTOMERS[email]}}

    def _refund(self, order: tuple[str, str], amount: Decimal) -> Answer:
        if order not in ORDERS:
            return 404, {"error": "There is no such order."}
        if not (amount.is_finite() and 0 < amount <= (left := ORDERS[order][1] - self._refunded[order])):
            return 422, {"error": "The amount must be above 0, and at most what is left of the order's price."}
        self._refunded[order] += amount
        return 200, {"refunded": float(amount), "left": float(left - amount)}


class Handler(BaseHTTPRequestHandler):
    shop = Shop()
    lock = threading.Lock()

    def do_GET(self) -> None:
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            with self.lock:
                status, answer = self.shop.answer(self.command, self.path, body)
        except (ValueError, OverflowError):
            status, answer = 400, {"error": "The body must be JSON."}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode() + b"\n")

    def do_POST(self) -> None:
        self.do_GET()


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8100), Handler) as server:
        print(f"The sample shop listens on port {server.server_port}.", flush=True)
        try:
            server.serve_forever()
        except KeyboardInterrupt:
            sys.exit()
