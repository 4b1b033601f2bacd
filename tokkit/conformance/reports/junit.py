"""A report as JUnit XML, which CI systems show."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tokkit.conformance.reports.report import Report
from tokkit.conformance.reports.terminal import describe
from tokkit.text.display import visible


def render(report: Report) -> str:
    suite = Element("testsuite", name=visible(report.title))
    for result in report.results:
        classname = visible(f"{result.scope}.{result.subject}")
        case = SubElement(suite, "testcase", classname=classname, name=visible(result.check))
        where = result.check, result.scope, result.subject
        causes = [c for c in report.differences if (c.check, c.scope, c.subject) == where]
        lines = [line.plain for at, cause in enumerate(causes, 1) for line in describe(cause, at)]
        if result.status == "unsupported":
            SubElement(case, "skipped", message=visible(result.note))
        elif result.status == "fail" or (result.status == "known" and report.strict):
            facts = [visible(f"{fact.summary}: {fact.count}") for fact in report.vocabulary]
            message = visible(causes[0].cause) if causes else "The vocabularies differ."
            SubElement(case, "failure", message=message).text = "\n".join(lines or facts)
        elif lines:
            SubElement(case, "system-out").text = "\n".join(lines)
    for advice in report.advice:
        case = SubElement(suite, "testcase", classname="advice", name=advice.name)
        SubElement(case, "system-out").text = visible(advice.message)
    if report.unchecked or not report.compared:
        case = SubElement(suite, "testcase", classname="run", name="compared")
        SubElement(case, "error", message=visible(report.verdict))
    suite.set("tests", str(len(suite)))
    for total, tag in {"failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        suite.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    root = Element("testsuites")
    root.append(suite)
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, encoding="unicode") + "\n"
