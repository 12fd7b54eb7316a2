"""Starts the services with the arguments, environment and mounts that the manifests give them.

Each pod is a network and mount namespace on a private bridge, with a DNS server as the cluster's.
"""

import math
import os
import shlex
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
import yaml

from ridgeline.runtime.secret_files import make_secrets
from ridgeline.runtime.settings import PREFIX, Role, Settings

OVERLAYS = Path(__file__).parents[2] / "k8s/overlays"
RIDGELINE = [sys.executable, "-m", "ridgeline"]
SUBNET, DOMAIN = "10.77.0", "ridgeline.svc.cluster.local"


def render(program, overlay):
    command = [program("kubectl"), "kustomize", OVERLAYS / overlay]
    objects = yaml.safe_load_all(subprocess.check_output(command))
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}


def pods(objects):
    """Each pod's DNS name, ordinal and spec, with one pod for a Deployment."""
    for (kind, name), workload in objects.items():
        if kind in ("Deployment", "StatefulSet"):
            spec = workload["spec"]
            service = objects["Service", spec.get("serviceName", name)]
            assert service["spec"]["selector"].items() <= spec["selector"]["matchLabels"].items()
            for ordinal in range(spec.get("replicas", 1)):
                host = f"{name}-{ordinal}.{spec['serviceName']}" if "replicas" in spec else name
                yield host, ordinal, spec["template"]["spec"]


def environment(objects, ordinal, container):
    variables = {}
    for source in container.get("envFrom", []):
        variables |= objects["ConfigMap", source["configMapRef"]["name"]]["data"]
    cpu = container["resources"]["requests"]["cpu"].replace("m", "e-3")
    downward = {
        "metadata.labels['apps.kubernetes.io/pod-index']": ordinal,
        "requests.cpu": math.ceil(float(cpu)),
    }
    for variable in container["env"]:
        match variable:
            case {"valueFrom": {"fieldRef": {"fieldPath": field}}}:
                variables[variable["name"]] = str(downward[field])
            case {"valueFrom": {"resourceFieldRef": {"resource": field}}}:
                variables[variable["name"]] = str(downward[field])
            case {"name": name, "value": value}:
                variables[name] = value
    return variables


@pytest.mark.parametrize("overlay", ["development", "production"])
def test_the_coordinator_is_told_of_exactly_the_shards_that_run(program, overlay, monkeypatch):
    objects, slices, held = render(program, overlay), None, {}
    for host, ordinal, pod in pods(objects):
        [container] = pod["containers"]
        if container["name"] == "ridgeline":
            with monkeypatch.context() as patch:
                for name, value in environment(objects, ordinal, container).items():
                    assert name.removeprefix(PREFIX).lower() in Settings.model_fields
                    patch.setenv(name, value)
                settings, role = Settings.load(), Role(container["args"][1])
            settings.check(role)
            assert settings.encryption_keys or role in (Role.CLASSIFIER, Role.GATEWAY)
            if role is Role.COORDINATOR:
                slices = settings.slices
            elif role is Role.SHARD:
                held.setdefault(settings.shard, []).append(f"{host}:50051")
    assert dict(enumerate(slices)) == held


def test_the_gateway_holds_only_the_public_certificate_and_calls_only_the_coordinator(program):
    objects = render(program, "production")
    pod = objects["Deployment", "gateway"]["spec"]["template"]["spec"]
    assert [v["secret"]["secretName"] for v in pod["volumes"] if "secret" in v] == ["public"]
    policy = objects["NetworkPolicy", "clients-to-gateway-to-coordinator"]["spec"]
    allowed = {(p["port"], str(rule.get("to"))) for rule in policy["egress"] for p in rule["ports"]}
    coordinator = [{"podSelector": {"matchLabels": {"app": "coordinator"}}}]
    assert allowed == {(50051, str(coordinator)), (53, "None")}


def test_a_pod_found_by_its_address_is_in_dns_for_longer_than_a_cache_before_it_is_ready(program):
    objects = render(program, "production")
    for kind, name in ("Deployment", "classifier"), *(("StatefulSet", f"shard-{r}") for r in "ab"):
        [container] = objects[kind, name]["spec"]["template"]["spec"]["containers"]
        assert container["readinessProbe"]["initialDelaySeconds"] > 30  # CoreDNS's cache
        assert objects["Service", name]["spec"]["publishNotReadyAddresses"]


class Network:
    def __init__(self, ip, start_resolver, hosts, folder, stack):
        self.ip, self.prefix, self.folder = ip, f"ridgeline-{os.getpid()}-", folder
        for name in "bridge", *hosts:
            subprocess.run([ip, "netns", "add", self.prefix + name], check=True)
            stack.callback(subprocess.run, [ip, "netns", "delete", self.prefix + name])
        switch = "link add switch up type bridge", f"address add {SUBNET}.254/24 dev switch"
        self.configure("bridge", *switch)
        (folder / "resolv.conf").write_text(
            f"nameserver {SUBNET}.254\nsearch {DOMAIN}\noptions ndots:5\n"
        )
        resolver = start_resolver(folder, stack, f"{SUBNET}.254:53", partial(self.inside, "bridge"))
        for number, host in enumerate(hosts, 1):
            self.configure(
                "bridge",
                f"link add port{number} up master switch type veth"
                f" peer name eth0 netns {self.prefix}{host}",
            )
            address = f"address add {SUBNET}.{number}/24 dev eth0"
            self.configure(host, address, "link set eth0 up", "link set lo up")
            resolver.publish(f"{host}.{DOMAIN}", f"{SUBNET}.{number}:50051")

    def configure(self, host, *commands):
        batch = [self.ip, "-netns", self.prefix + host, "-batch", "-"]
        subprocess.run(batch, input="\n".join(commands), text=True, check=True)

    def inside(self, host, command, mounts=()):
        """The command line that runs a command on a host. Its mounts are seen nowhere else."""
        steps = [
            ["mount", "--bind", self.folder / "resolv.conf", "/etc/resolv.conf"],
            *(["mount", "-t", "tmpfs", "tmpfs", path] for path in ("/run", "/var/lib")),
            *(["mount", "--mkdir", "--bind", source, path] for source, path in mounts),
            ["exec", *command],
        ]
        script = " && ".join(shlex.join(map(str, step)) for step in steps)
        return [self.ip, "netns", "exec", self.prefix + host, "sh", "-c", script]


def stand_in_for(postgres):
    """What the official image does with the pod's variables."""
    script = f"""
        set -e; PATH={postgres.programs}:$PATH; cd /
        initdb --no-sync -E UTF8 -A scram-sha-256 -U $POSTGRES_USER --pwfile $POSTGRES_PASSWORD_FILE
        echo 'host all all all scram-sha-256' >> $PGDATA/pg_hba.conf
        echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres
        exec postgres -h '*' -k ''
    """
    drop = shlex.join(postgres.as_owner)
    return ["sh", "-c", f'install -d -o postgres $PGDATA && exec {drop} sh -c "$0"', script]


@pytest.mark.skipif(os.geteuid() != 0, reason="makes network namespaces")
def test_the_development_overlay_identifies(
    program, start_resolver, postgres, images, eventually, tmp_path
):
    objects, secrets = render(program, "development"), tmp_path / "secrets"
    make_secrets(secrets, ["coordinator", "gateway"])
    specs = {host: (ordinal, pod) for host, ordinal, pod in pods(objects)}
    with ExitStack() as stack:
        network = Network(program("ip"), start_resolver, [*specs, "client"], tmp_path, stack)

        def start(host, command, **options):
            ordinal, pod = specs[host]
            [container] = pod["containers"]
            secret = {v["name"]: v["secret"]["secretName"] for v in pod["volumes"] if "secret" in v}
            mounts = [
                (secrets / secret[mount["name"]], mount["mountPath"])
                for mount in container["volumeMounts"]
                if mount["name"] in secret
            ]
            variables = os.environ | environment(objects, ordinal, container)
            line = network.inside(host, command, mounts)
            process = stack.enter_context(subprocess.Popen(line, env=variables, **options))
            stack.callback(process.terminate)
            return process

        def probe(host):
            [container] = specs[host][1]["containers"]
            if not (get := container["readinessProbe"].get("httpGet")):
                return [postgres.programs / "pg_isready", "--host=127.0.0.1"]
            [port] = [p["containerPort"] for p in container["ports"] if p["name"] == get["port"]]
            request = f"exec 3<>/dev/tcp/{host}/{port}; printf 'GET {get['path']} HTTP/1.0\n\n' >&3"
            return ["bash", "-c", f"{request}; grep -q 200.OK <&3"]

        def wait_until_ready(host, process):
            command = network.inside(host, probe(host))
            eventually(
                lambda: (
                    process.poll() or not subprocess.run(command, capture_output=True).returncode
                )
            )
            assert process.poll() is None

        wait_until_ready("postgres", start("postgres", stand_in_for(postgres)))
        services = {
            host: start(host, [*RIDGELINE, *pod["containers"][0]["args"]])
            for host, (_, pod) in specs.items()
            if host != "postgres"
        }
        for host, process in services.items():
            wait_until_ready(host, process)

        def client(*arguments, key=""):
            variables = {
                "RIDGELINE_SERVER": "coordinator:50051",
                "RIDGELINE_CA": str(secrets / "public/ca.crt"),
                "RIDGELINE_API_KEY": key,
            }
            command = network.inside("client", [*RIDGELINE, *arguments, "--json"])
            result = subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE)
            return yaml.safe_load(result.stdout)

        assert client("status")["type"] == "Unauthenticated"  # although no key exists yet
        create = [*RIDGELINE, "keys", "create", "admin", "--scope", "admin"]
        key = start("coordinator", create, stdout=subprocess.PIPE, text=True).communicate()[0]
        client("enroll", images / "first.png", "--subject", "ada", key=key)
        found = client("identify", images / "second.png", key=key)
        assert (found["decision"], found["candidates"][0]["subject"]) == ("match", "ada")
        assert [shard["problem"] for shard in client("status", key=key)["shards"]] == [""] * 4

        def over_https(*headers):
            trust = "--cacert", secrets / "public/ca.crt", "--noproxy", "*"
            curl = [program("curl"), "--silent", *trust, *headers, "https://gateway:8080/v1/caller"]
            return yaml.safe_load(subprocess.check_output(network.inside("client", curl)))

        assert over_https()["type"] == "Unauthenticated"
        assert over_https("--oauth2-bearer", key.strip())["name"] == "admin"
