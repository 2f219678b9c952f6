import polars as pl

shop = priolab.load(name="shop", coverage=np.array([[1, 0], [1, 1]]), faults=np.array([[0], [1]]), tests=["login", "search"])
priolab.score(shop, priolab.order(shop, "additional"))  # {'apfd': 75.0, ...}

runs = pl.DataFrame({"build": [1, 1, 2, 2], "test": ["a", "b", "a", "b"], "failed": [0, 1, 1, 0], "lines": [5, 9, 6, 2]})
ci = priolab.load(name="ci", history=runs, columns={"features": ["lines"]})
largest = priolab.Predictions(runs, "lines")
results = priolab.run({"subjects": ["ci"], "metrics": ["apfd"], "ties": "random"}, ci, {"largest": largest})
