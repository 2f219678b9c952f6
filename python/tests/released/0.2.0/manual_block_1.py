import numpy as np
import priolab


class KP(priolab.Technique):
    def start(self, suite):
        self.p = np.ones(suite.size)

    def rank(self, session):
        return self.p

    def observe(self, session, verdicts):
        self.p = 0.5 * ~verdicts.ran + 0.5 * self.p


design = {"subjects": ["sim-tcas"], "suites": ["bigcov"], "suite_count": 20, "budgets": [10, 30], "metrics": ["napfd"]}
results = priolab.run(design, techniques={"mine": KP, "KP": "kp"})
results.summary  # a polars DataFrame
