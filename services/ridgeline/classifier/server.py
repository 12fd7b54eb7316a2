"""The classifier as a process."""

from contextlib import closing
from functools import partial

from ridgeline.classifier.service import Classifier
from ridgeline.model import load_model
from ridgeline.runtime.jobs import alongside
from ridgeline.runtime.server import serve
from ridgeline.runtime.settings import Role, Settings
from ridgeline_client.v1.classifier_pb2 import DESCRIPTOR
from ridgeline_client.v1.classifier_pb2_grpc import add_ClassifierServiceServicer_to_server


async def run(settings: Settings) -> None:
    with closing(Classifier(load_model(settings.model), settings.threads)) as classifier:
        service = DESCRIPTOR.services_by_name["ClassifierService"]
        register = partial(add_ClassifierServiceServicer_to_server, classifier)
        serving = serve(settings, Role.CLASSIFIER, service, register, lambda: classifier.ready)
        await alongside(serving, classifier.warm_up())
