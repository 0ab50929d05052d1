import subprocess
import sys


def test_the_papers_load_only_when_asked_for():
    script = """if True:
        import sys, verify
        papers = ("verify.claims.", "verify.errata", "verify.funnel", "verify.nk")
        assert not [name for name in sys.modules if name.startswith(papers)]
        for name in ("errata", "funnel", "nk", "takeover", "threshold"):
            assert getattr(verify, name) is sys.modules[f"verify.{name}"]
        assert not hasattr(verify, "nothing")
    """
    subprocess.run([sys.executable, "-c", script], check=True)
