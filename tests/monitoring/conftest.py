import pytest

from tests.monitoring.shop import customers, upload


@pytest.fixture(scope="session")
def shop(api):
    return upload(api, customers(1500))


@pytest.fixture(scope="session")
def churn(api, shop):
    return api.train(shop, "logistic", evaluation={"method": "cross_validation", "folds": 3})


@pytest.fixture(scope="session")
def other_churn(api, shop):
    return api.train(shop, "naive_bayes", evaluation=None)
