"""Grant SONA credit from the server, so that raters never see the credit token."""

import logging
import re
import threading
from urllib.parse import parse_qsl, urlencode, urlsplit

from sqlalchemy import Row

from mien_io.errors import MienError
from study_server.paying import ledger, outside_calls
from study_server.study import Study

GRANTED = re.compile(r"<(\w+:)?credit_status[^>]*>\s*G\s*<")
logger = logging.getLogger(__name__)
_one_at_a_time = threading.Lock()


def grant_credit(study: Study, rater: Row) -> None:
    """Do nothing if it was granted before. SONA itself grants a sign-up only once."""
    with _one_at_a_time:
        if rater.id in ledger.states(study, ledger.CREDIT):
            return
        url = urlsplit(study.config.recruitment.credit_url)
        query = dict(parse_qsl(url.query)) | {"survey_code": rater.recruiter_ids["participant"]}
        status, body = outside_calls.call(study, url._replace(query=urlencode(query)).geturl())
        if not GRANTED.search(body.decode(errors="replace")):  # the status says nothing
            raise MienError(
                f"SONA granted no credit (HTTP {status}). Check recruitment.credit_url, "
                "or grant it by hand in SONA."
            )
        ledger.record_done(study, ledger.CREDIT, {rater.id: 0})


def grant_in_background(study: Study, rater: Row) -> None:
    """The end page must not wait for SONA. `mien pay` makes up for any failure."""

    def grant() -> None:
        try:
            grant_credit(study, rater)
        except MienError as error:
            logger.warning("Credit for %s: %s", rater.pseudonym, error)

    if rater.recruiter_ids:
        threading.Thread(target=grant, daemon=True).start()
