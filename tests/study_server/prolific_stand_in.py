"""A local stand-in for Prolific's API, with the habits that its documentation describes."""

from collections import Counter

from flask import Flask, abort, request

TOKEN = "test-token"
PAGE_SIZE = 2


class StandIn:
    def __init__(self):
        self.submissions, self.batches, self.posts = {}, [], []
        self.bonus_cents = Counter()
        self.shows_bonuses = True
        self.after_paying = lambda: ("", 202)
        self.has_funds = True
        self.app = app = Flask(__name__)
        app.before_request(self.check_token)
        app.get("/submissions/")(self.page)
        app.get("/submissions/<name>/")(self.one)
        app.post("/submissions/bulk-approve/")(self.approve)
        app.post("/submissions/bonus-payments/")(self.set_up)
        app.post("/bulk-bonus-payments/<int:batch>/pay/")(self.pay)

    def set(self, person, status):
        self.submissions[f"s-{person}"] = {"participant_id": id_of(person), "status": status}

    def check_token(self):
        if request.headers.get("Authorization") != f"Token {TOKEN}":
            abort(401)
        if request.method == "POST":
            self.posts.append(request.path)

    def page(self):
        start = PAGE_SIZE * (request.args.get("page", 1, type=int) - 1)
        found = [{"id": name, **entry} for name, entry in self.submissions.items()]
        if request.args["study"] != "STUDY" or (start and start >= len(found)):
            abort(404)
        return {"results": found[start : start + PAGE_SIZE]}

    def one(self, name):
        cents = self.bonus_cents[name.removeprefix("s-")]
        return {"bonus_payments": [cents] if cents and self.shows_bonuses else []}

    def approve(self):
        for name in request.json["submission_ids"]:
            if self.submissions[name]["status"] != "AWAITING REVIEW":
                abort(400)
            self.submissions[name]["status"] = "APPROVED"
        return '"The request to bulk approve has been made successfully."'

    def set_up(self):
        self.batches.append([line.split(",") for line in request.json["csv_bonuses"].splitlines()])
        return {"id": str(len(self.batches) - 1)}, 201

    def pay(self, batch):
        if not self.has_funds:
            return {"error": "Insufficient funds"}, 400
        for person, amount in self.batches[batch]:
            self.bonus_cents[person.lstrip("0")] += round(100 * float(amount))
        return self.after_paying()


def id_of(person):
    return person.zfill(24)


def link(person):
    return f"?PROLIFIC_PID={id_of(person)}&STUDY_ID=STUDY&SESSION_ID=s-{person}"
