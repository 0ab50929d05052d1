"""The claim that the errata are errata."""

from verify.claims import Evidence, Kind, Lab, Outcome, claim
from verify.errata import catalogue


@claim("both papers", Kind.IDENTITY, Evidence.COMPUTATION)
def errata_stand(lab: Lab) -> Outcome:
    """Each erratum's counterexample holds.

    Every counterexample contradicts the printed form, and not evobound's.
    """
    errata = catalogue()
    fallen = [erratum.source for erratum in errata if not erratum.stands]
    detail = f"Not borne out: {'; '.join(fallen)}." if fallen else "The errata command lists them."
    return Outcome(not fallen, f"{len(errata) - len(fallen)} of {len(errata)}", detail)
