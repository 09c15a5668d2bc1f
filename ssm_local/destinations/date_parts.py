"""Holds back a day or a month in a column of its own. Its cells look harmless, and make a date."""

from dataclasses import replace

import numpy as np

from ssm_local.core.remedies import Remedy, Step
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.findings import Finding, Severity, Topic, about_column
from ssm_local.harmonize.variable_column import Rank
from ssm_local.standards.table_profile import fits


def without_parts_of_dates(cohort: Cohort) -> tuple[Cohort, list[Finding]]:
    parts, shared = cohort.standard.profile.tables.parts_of_dates, {*cohort.mapping.keep_sensitive}
    held = [feed for feed in cohort.feeds if fits(feed.variable, parts) and not shared >= {*feed.columns}]
    rows = np.ones(len(cohort.cases), bool)
    feeds = [feed.emptied(rows, Rank.UNSETTLED) if feed in held else feed for feed in cohort.feeds]
    message = "not exported: it may identify people (a part of a date)"
    remedy = Remedy(Step.KEEP_SENSITIVE, "if it may be shared, let it through")
    findings = (about_column(feed, Severity.REVIEW, Topic.SENSITIVE, message, remedy) for feed in held)
    return replace(cohort, feeds=feeds), [replace(finding, table=cohort.name) for finding in findings]
