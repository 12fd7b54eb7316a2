"""Between the store's records and the protos' messages."""

from collections.abc import Iterable, Sequence

from ridgeline import store
from ridgeline.patterns.bins import bin_key, bin_label
from ridgeline.template import Template
from ridgeline_client.v1 import coordinator_pb2, subjects_pb2, types_pb2


def templates_of(prints: Iterable[store.Print | types_pb2.Print]) -> list[bytes]:
    return [each.template for each in prints]


def bin_of(prints: Iterable[store.Print]) -> int:
    return bin_key([Template.from_bytes(each.template) for each in prints])


def take_biometrics(prints: Sequence[types_pb2.Print]) -> tuple[store.Print, ...]:
    """Move the templates and images out of these messages, which can then go to the caller."""
    taken = tuple(store.Print(each.template, each.image) for each in prints)
    for each in prints:
        each.template = each.image = b""
    return taken


def subject_message(subject: store.Subject, biometrics: bool = False) -> subjects_pb2.Subject:
    return subjects_pb2.Subject(
        subject=subject.name,
        revision=subject.revision,
        prints=[_print_message(each, biometrics) for each in subject.prints],
        metadata=subject.metadata,
        bin=bin_label(subject.bin),
        no_fingers=not subject.prints,
        merged=subject.merged,
        enrolled_at=subject.enrolled_at,
    )


def gallery_message(state: store.GalleryState) -> coordinator_pb2.Gallery:
    head = state.head
    return coordinator_pb2.Gallery(
        name=state.name,
        subjects=head.subjects,
        prints=head.prints,
        revision=head.revision,
        epoch=head.epoch,
        keep_images=state.policy.keep_images,
    )


def _print_message(stored: store.Print, biometrics: bool) -> types_pb2.Print:
    template = Template.from_bytes(stored.template)
    return types_pb2.Print(
        position=template.position,
        quality=template.quality,
        minutiae=len(template.minutiae),
        classes=template.classes,
        origin=stored.origin,
        template=stored.template if biometrics else None,
        image=stored.image if biometrics else None,
    )
