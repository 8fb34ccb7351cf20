"""Actors that come and go with the cluster and the work. One that dies costs only the job it was running.

Actors that wait for a CPU are also how a sweep asks a cluster to grow. The autoscaler makes room for as many as it
may, and they end with their driver. Ray's `request_resources` does neither, and replaces other programs' requests.
"""

import pickle
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import ray
from ray.exceptions import ActorUnschedulableError, NodeDiedError, RayActorError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from models.corpus import Corpus
from models.errors import SweepError
from sweep.execution import worker
from sweep.planning.schedule import Job, Schedule, Ticket

ATTEMPTS = 4
SUSPECT_LOSSES = 2  # jobs that have lost so many nodes run one to a node, so that none is blamed for its neighbour
MOST_LOSSES = 8  # too many for chance: the job itself kills its nodes
GROWTH = 512  # the most actors to ask for beyond the cluster's CPUs; more follow as it grows
LOOK_SECONDS = 2  # between looks at the cluster's size
IDLE_SECONDS = 20  # an actor without work for so long gives its CPU back

Call = Any  # Ray's reference to the result of a remote call


class ClusterSize(NamedTuple):
    nodes: int
    cpus: int
    memory: float  # bytes, on the largest node that has CPUs


class Actor(NamedTuple):
    handle: Any
    node: str


class Idle(NamedTuple):
    actor: Actor
    since: float


class Failure(NamedTuple):
    ticket: Ticket | None  # None if the actor was starting
    reason: str


def cluster_size() -> ClusterSize:
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    memory = max((node.get("memory", 0) for node in nodes if node.get("CPU")), default=0)
    return ClusterSize(len(nodes), sum(int(node.get("CPU", 0)) for node in nodes), memory)


def _named(job: Job) -> str:
    text, spaces = job.source
    return f"the job {type(job).__name__} on {text} with --spaces {spaces}"


def _reason(error: RayError) -> str:
    cause = error.cause if isinstance(error, RayTaskError) else error
    return f"{type(cause).__name__}: {' '.join(str(cause).split())[:400]}"


def _got_no_node(error: RayError) -> bool:
    """Whether an actor that never answered lost its node or was refused one, as opposed to failing on it."""
    if isinstance(error, RayActorError):
        return not error.actor_init_failed
    return isinstance(error, NodeDiedError | ActorUnschedulableError)


class WorkerPool:
    """An actor waits for a CPU, starts, and is then idle or running by turns."""

    def __init__(
        self, schedule: Schedule, corpora: Mapping[tuple[str, str], Corpus], most_actors: int | None, memory: int = 0
    ) -> None:
        """Each actor reserves one CPU, and `memory` bytes."""
        ray.cloudpickle.register_pickle_by_value(worker)
        self._schedule, self._most_actors = schedule, most_actors
        self._worker = ray.remote(num_cpus=1, memory=memory)(worker.Worker)
        self._probe = ray.remote(num_cpus=0)(worker.node_id)
        self._code = ray.put(worker.own_code())
        self._corpora = {source: ray.put(pickle.dumps(corpus)) for source, corpus in corpora.items()}
        self._waiting: dict[Call, Any] = {}  # handles, latest last
        self._starting: dict[Call, Actor] = {}
        self._idle: list[Idle] = []  # latest last
        self._running: dict[Call, tuple[Actor, Ticket]] = {}
        self._probes: dict[Call, Failure] = {}  # failures whose node has yet to show that it is alive
        self._attempts: Counter[int] = Counter()
        self._losses: Counter[int] = Counter()  # of nodes, by the number of a job that was running there
        self._suspects: list[Ticket] = []  # those that wait to run again, latest last
        self._failed_starts = 0
        self._next_look = time.monotonic() + LOOK_SECONDS
        self.size = cluster_size()
        self.failures: list[str] = []

    @property
    def busy(self) -> int:
        return len(self._running)

    @property
    def ready(self) -> int:
        """The actors that have started."""
        return self.busy + len(self._idle)

    @property
    def unfinished(self) -> int:
        """The jobs that are running, could start now, or may have to run again."""
        unjudged = sum(failure.ticket is not None for failure in self._probes.values())
        return self.busy + len(self._schedule) + len(self._suspects) + unjudged

    @property
    def suspect(self) -> str | None:
        """In words, the waiting job that has lost the most nodes, if any has lost several."""
        worst = max(self._suspects, key=lambda ticket: self._losses[ticket.number], default=None)
        return None if worst is None else self._lost_nodes(worst)

    def _lost_nodes(self, ticket: Ticket) -> str:
        return f"{self._losses[ticket.number]} nodes died while they ran {_named(ticket.job)}"

    def dispatch(self) -> None:
        """Give jobs to the idle actors, and keep as many actors as there is work for."""
        while self._suspects and (idle := self._apart_from_suspects()):
            self._idle.remove(idle)
            self._run(idle.actor, self._suspects.pop())
        while self._idle and (ticket := self._schedule.take()):
            self._run(self._idle.pop().actor, ticket)
        wanted = min(self.unfinished, self._most_actors or self.unfinished)
        if time.monotonic() < self._next_look:
            self._grow_to(min(wanted, self.size.cpus))
        else:  # only now and then, since the work comes in bursts
            self.size = cluster_size()
            self._shrink_to(wanted)
            self._grow_to(min(wanted, self.size.cpus + GROWTH))
            self._next_look = time.monotonic() + LOOK_SECONDS

    def _apart_from_suspects(self) -> Idle | None:
        running = self._running.values()
        taken = {actor.node for actor, ticket in running if self._losses[ticket.number] >= SUSPECT_LOSSES}
        return next((idle for idle in self._idle if idle.actor.node not in taken), None)

    def _run(self, actor: Actor, ticket: Ticket) -> None:
        job = pickle.dumps(ticket.job, pickle.HIGHEST_PROTOCOL)
        self._running[actor.handle.run.remote(job, [self._corpora[ticket.job.source]])] = actor, ticket

    def _actor_count(self) -> int:
        return len(self._waiting) + len(self._starting) + self.ready

    def _grow_to(self, actors: int) -> None:
        for _ in range(actors - self._actor_count()):
            handle = self._worker.remote()
            self._waiting[handle.node.remote()] = handle

    def _shrink_to(self, actors: int) -> None:
        while self._waiting and self._actor_count() > actors:
            ray.kill(self._waiting.popitem()[1])
        while self._idle and time.monotonic() - self._idle[0].since > IDLE_SECONDS:
            ray.kill(self._idle.pop(0).actor.handle)

    def collect(self, timeout: float) -> Iterator[tuple[Ticket, Any]]:
        """The jobs that have finished, waiting up to `timeout` for the first."""
        calls = [*self._running, *self._starting, *self._probes, *self._waiting]
        if not calls:
            time.sleep(timeout)
            return
        # Each wait walks all the calls, so on a large cluster take whatever has finished at once.
        for call in ray.wait(calls, num_returns=len(calls), timeout=0)[0] or ray.wait(calls, timeout=timeout)[0]:
            if call in self._running:
                actor, ticket = self._running.pop(call)
                if result := self._answer(call, actor, ticket):
                    yield ticket, pickle.loads(result)
            elif call in self._starting:
                self._answer(call, self._starting.pop(call), None)
            elif call in self._probes:
                self._judge(call, self._probes.pop(call))
            else:
                self._placed(call, self._waiting.pop(call))

    def _placed(self, call: Call, handle: Any) -> None:
        try:
            self._start(Actor(handle, ray.get(call)))
        except RayError as error:
            ray.kill(handle)
            if not _got_no_node(error):
                self._count(Failure(None, _reason(error)))

    def _start(self, actor: Actor) -> None:
        self._starting[actor.handle.start.remote(self._code)] = actor

    def _answer(self, call: Call, actor: Actor, ticket: Ticket | None) -> bytes | None:
        """What a call returned, which leaves its actor idle; or None, if it failed."""
        try:
            result = ray.get(call)
        except RayError as error:
            self._lose(actor, Failure(ticket, _reason(error)))
            return None
        self._idle.append(Idle(actor, time.monotonic()))
        self._failed_starts = 0
        return result

    def _lose(self, actor: Actor, failure: Failure) -> None:
        ray.kill(actor.handle)
        # No class of error tells a lost node from a crash, and Ray lists a lost node as alive for a while. So ask it.
        there = NodeAffinitySchedulingStrategy(actor.node, soft=False)
        self._probes[self._probe.options(scheduling_strategy=there).remote()] = failure
        # Ray reports an idle actor's death only when it is called, and that call should not be a job.
        while self._idle:
            self._start(self._idle.pop().actor)

    def _judge(self, probe: Call, failure: Failure) -> None:
        """A failure costs an attempt only if its node outlived it."""
        try:
            ray.get(probe)
        except RayError:
            if failure.ticket:
                self._count_loss(failure.ticket)
        else:
            self._count(failure)

    def _count_loss(self, ticket: Ticket) -> None:
        """The sweep ends with the first job that is found out, since others like it would each cost as many nodes."""
        self._losses[ticket.number] += 1
        if self._losses[ticket.number] >= MOST_LOSSES:
            raise SweepError(
                f"{self._lost_nodes(ticket)}, which may need more memory than they have; "
                "use larger nodes, or fewer --states, and run this again"
            )
        self._retry(ticket)

    def _retry(self, ticket: Ticket) -> None:
        if self._losses[ticket.number] >= SUSPECT_LOSSES:
            self._suspects.append(ticket)
        else:
            self._schedule.put_back(ticket)

    def _count(self, failure: Failure) -> None:
        ticket, reason = failure
        if ticket is None:
            self._failed_starts += 1
            if self._failed_starts >= ATTEMPTS * max(self.size.cpus, 1) and not self.ready:
                raise SweepError(f"the actors cannot start ({reason}); install hmmsweep's dependencies on every node")
            return
        self._attempts[ticket.number] += 1
        if self._attempts[ticket.number] < ATTEMPTS:
            self._retry(ticket)
        else:
            self.failures.append(f"{_named(ticket.job)} failed {ATTEMPTS} times ({reason})")

    def close(self) -> None:
        """The waiting actors go first, or they would take the others' CPUs."""
        placed = [*self._starting.values(), *(actor for actor, _ in [*self._running.values(), *self._idle])]
        with suppress(RayError):
            for handle in [*self._waiting.values(), *(actor.handle for actor in placed)]:
                ray.kill(handle)
