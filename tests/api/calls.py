ROOT = "/api/v1/"


def send(api, path, body=None, *, method="post", key=None):
    headers = {"Idempotency-Key": key} if key else {}
    return getattr(api, method)(ROOT + path, body or {}, content_type="application/json", headers=headers)


def made(api, path, **body):
    response = send(api, path, body)
    assert response.status_code < 300, response.json()
    return response.json() if response.content else None


def read(api, path):
    response = api.get(ROOT + path)
    assert response.status_code == 200, response.json()
    return response.json()


def refusal(response):
    error = response.json()["error"]
    assert set(error) == {"code", "message", "fields"}
    assert error["message"]
    return response.status_code, error["code"], list(error["fields"])
