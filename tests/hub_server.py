"""A mock of the Hugging Face Hub on loopback, with what `hf upload` and a download ask of it."""

import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import yaml


class HubServer(ThreadingHTTPServer):
    """`repos` has each repository's revisions, and those have their commit and their files."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.requests, self.headers_of_cards, self.claimed_size = {}, [], [], None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def commit(self, repo, files, revision="main"):
        commit = hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
        self.repos.setdefault(repo, {}).update(dict.fromkeys((revision, commit), (commit, files)))
        return commit

    def publish(self, repo, folder, revision="main"):
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        return self.commit(repo, files, revision)

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body * (self.command != "HEAD"))

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        self.server.requests.append((self.command, self.path))
        repo, _, rest = self.path[1:].partition("/resolve/")
        revision, _, name = rest.partition("/")
        if repo not in self.server.repos:
            return self.send(404, headers={"X-Error-Code": "RepoNotFound"})
        if unquote(revision) not in self.server.repos[repo]:
            return self.send(404, headers={"X-Error-Code": "RevisionNotFound"})
        commit, files = self.server.repos[repo][unquote(revision)]
        if name not in files:
            return self.send(404, headers={"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        headers = {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha256(files[name]).hexdigest()}"'}
        return self.send(200, files[name], headers | {"X-Linked-Size": self.server.claimed_size or len(files[name])})

    def do_POST(self):
        self.server.requests.append((self.command, self.path))
        lines = [json.loads(line) for line in self.rfile.read(int(self.headers["Content-Length"])).splitlines()]
        asked, words = lines[0], self.path.split("/")
        if self.path == "/api/repos/create":
            answer = {"url": f"{self.server.url}/{asked['organization']}/{asked['name']}"}
        elif self.path == "/api/validate-yaml":
            self.server.headers_of_cards.append(yaml.safe_load(asked["content"].split("---\n")[1]))
            answer = {}
        elif "preupload" in words:
            answer = {"files": [{**file, "uploadMode": "regular", "shouldIgnore": False} for file in asked["files"]]}
        else:
            files = [line["value"] for line in lines if line["key"] == "file"]
            repo = "/".join(words[3:5])
            commit = self.server.commit(repo, {file["path"]: base64.b64decode(file["content"]) for file in files})
            answer = {"commitUrl": f"{self.server.url}/{repo}/commit/{commit}", "commitOid": commit}
        self.send(200, json.dumps(answer).encode())
