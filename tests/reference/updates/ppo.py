"""Proximal policy optimization (Schulman et al. 2017, arXiv:1707.06347).

Each epoch is one minibatch of all decisions, so that no shuffle matters. A run has one
observation and one memory more than it has decisions: those that its last action led to.
"""

from dataclasses import asdict, dataclass
from typing import Literal

import fixture
import torch
from fixture import MIXED, OBSERVATION_SIZE, Moments, Part, mlp, normal, rounded
from torch import Tensor, nn
from torch.distributions import Categorical, Normal

Ending = Literal["ended", "timed_out", "goes_on"]
RUNS: tuple[tuple[int, Ending], ...] = (
    (9, "ended"),
    (5, "timed_out"),
    (1, "ended"),
    (6, "goes_on"),
)
OVERSHOOT_WEIGHT = 0.5


@dataclass(frozen=True)
class Settings:
    learning_rate: float = 0.01
    n_epochs: int = 4
    gamma: float = 0.9
    gae_lambda: float = 0.8
    clip_range: float = 0.15
    ent_coef: float = 0.05
    vf_coef: float = 0.7
    max_grad_norm: float = 0.3
    normalize_advantage: bool = True
    normalize_rewards: bool = True
    sequence_length: int = 4


@dataclass(frozen=True)
class Case:
    space: tuple[Part, ...]
    settings: Settings = Settings()
    is_masked: bool = False
    is_scaled: bool = False
    memory_size: int = 0


CASES = {
    # The paper alone, without the scaling of advantages and returns that later work added.
    "ppo_plain": Case(MIXED, Settings(normalize_advantage=False, normalize_rewards=False)),
    "ppo_discrete": Case((Part("move", "discrete", 4),)),
    "ppo_continuous": Case((Part("push", "continuous", 2),)),
    "ppo_mixed": Case(MIXED, is_scaled=True),
    "ppo_masked": Case(MIXED, is_masked=True),
    "ppo_memory": Case(MIXED, is_masked=True, is_scaled=True, memory_size=4),
}


@dataclass
class Run:
    observations: Tensor
    memories: Tensor
    masks: Tensor
    actions: Tensor
    log_probabilities: Tensor
    rewards: Tensor
    ending: Ending


class Policy(nn.Module):
    def __init__(self, case: Case) -> None:
        super().__init__()
        self.case = case
        features = OBSERVATION_SIZE + case.memory_size
        values = sum(part.size for part in case.space if part.action_type == "continuous")
        self.actor = mlp(features, sum(part.size for part in case.space), nn.Tanh)
        self.log_std = nn.Parameter(0.3 * normal(values) - 0.3)
        self.critic0 = mlp(features, 1, nn.Tanh)
        self.returns = Moments(1)
        if case.memory_size:
            self.memory = nn.GRU(OBSERVATION_SIZE, case.memory_size)
        if case.is_scaled:
            self.observations = Moments(OBSERVATION_SIZE)
            # So many that the scaling stays as it is, whenever new observations are added to it.
            self.observations.count = torch.tensor(10**12)
            self.observations.mean = normal(OBSERVATION_SIZE)
            self.observations.variance = rounded(0.5 + 2 * torch.rand(OBSERVATION_SIZE))

    def features(self, observations: Tensor, first_memory: Tensor) -> Tensor:
        """Each of one run's observations, scaled, followed by the memory after it."""
        if self.case.is_scaled:
            observations = self.observations.scale(observations)
        if not self.case.memory_size:
            return observations
        return torch.cat([observations, self.memory(observations, first_memory[None])[0]], 1)

    def distributions(self, features: Tensor, masks: Tensor) -> list[Categorical | Normal]:
        """One for each column of an action."""
        outputs, allowed = iter(self.actor(features).T), iter(masks.T)
        log_stds = iter(self.log_std)
        columns: list[Categorical | Normal] = []
        for part in self.case.space:
            own = [next(outputs) for _ in range(part.size)]
            if part.action_type == "continuous":
                columns += [Normal(mean, next(log_stds).exp()) for mean in own]
            else:
                logits = [logit.masked_fill(next(allowed) == 0, -torch.inf) for logit in own]
                columns.append(Categorical(logits=torch.stack(logits, 1)))
        return columns


def log_probability(columns: list[Categorical | Normal], actions: Tensor) -> Tensor:
    pairs = zip(columns, actions.T, strict=True)
    return torch.stack([column.log_prob(action) for column, action in pairs]).sum(0)


def overshoot(columns: list[Categorical | Normal]) -> Tensor:
    """Noggin's own cost, for means beyond the range of actions."""
    means = [column.mean for column in columns if isinstance(column, Normal)]
    if not means:
        return torch.zeros(())
    return (torch.stack(means).abs() - 1).relu().square().mean()


@torch.no_grad()
def play(policy: Policy, length: int, ending: Ending) -> Run:
    case = policy.case
    observations, first_memory = (
        normal(length + 1, OBSERVATION_SIZE),
        0.5 * normal(case.memory_size),
    )
    features = policy.features(observations, first_memory)[:-1]
    choices = [part.size for part in case.space if part.action_type == "discrete"]
    masks = torch.ones(length, sum(choices), dtype=torch.int64)
    if case.is_masked:
        masks = torch.cat([fixture.some_allowed(length, size) for size in choices], 1).long()
    columns = policy.distributions(features, masks)
    actions = rounded(torch.stack([column.sample().double() for column in columns], 1))
    # As if a slightly older policy had acted, so that some ratios are clipped from the start.
    old = rounded(log_probability(columns, actions) + 0.1 * normal(length))
    memories = torch.cat([first_memory[None], features[:, OBSERVATION_SIZE:]]).round(decimals=8)
    return Run(observations, memories, masks, actions, old, rounded(1 + 2 * normal(length)), ending)


@torch.no_grad()
def advantages_and_returns(policy: Policy, run: Run) -> tuple[Tensor, Tensor]:
    """Eqs. 11 and 12."""
    settings, scale = policy.case.settings, policy.returns
    values = policy.critic0(policy.features(run.observations, run.memories[0]))[:, 0]
    values = values * scale.std() + scale.mean
    if settings.normalize_rewards and scale.count == 0:
        values.zero_()  # Noggin's own rule: an untrained critic must not set the scale.
    if run.ending == "ended":
        values[-1] = 0
    deltas = run.rewards + settings.gamma * values[1:] - values[:-1]
    decay = (settings.gamma * settings.gae_lambda) ** torch.arange(len(deltas))
    sums = [deltas[step:] @ decay[: len(deltas) - step] for step in range(len(deltas))]
    return torch.stack(sums), torch.stack(sums) + values[:-1]


@torch.no_grad()
def rescale_critic(policy: Policy, returns: Tensor) -> None:
    """Pop-Art (van Hasselt et al. 2016, arXiv:1602.07714): a new scale, and the same values."""
    scale, is_first = policy.returns, bool(policy.returns.count == 0)
    old_mean, old_std = scale.mean, scale.std()
    scale.absorb(returns[:, None])
    if not is_first:
        *_, weight, bias = policy.critic0.parameters()
        weight.mul_(old_std / scale.std())
        bias.copy_(scale.scale(bias * old_std + old_mean))


def features_to_learn_from(policy: Policy, run: Run) -> Tensor:
    """Gradients go back through one sequence, which starts from the memory that was recorded."""
    length = policy.case.settings.sequence_length
    sequences = zip(run.observations[:-1].split(length), run.memories[:-1:length], strict=True)
    return torch.cat([policy.features(*sequence) for sequence in sequences])


def update(policy: Policy, optimizer: torch.optim.Adam, runs: list[Run]) -> dict[str, float]:
    settings = policy.case.settings
    estimates = [advantages_and_returns(policy, run) for run in runs]
    advantages, returns = (torch.cat(each) for each in zip(*estimates, strict=True))
    explained_variance = 1 - advantages.var() / returns.var()
    if settings.normalize_rewards:
        rescale_critic(policy, returns)
    if settings.normalize_advantage:
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
    masks, actions = (
        torch.cat([run.masks for run in runs]),
        torch.cat([run.actions for run in runs]),
    )
    old = torch.cat([run.log_probabilities for run in runs])

    epochs = []
    for _ in range(settings.n_epochs):
        features = torch.cat([features_to_learn_from(policy, run) for run in runs])
        columns = policy.distributions(features, masks)
        ratio = (log_probability(columns, actions) - old).exp()
        clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        l_clip = torch.minimum(ratio * advantages, clipped * advantages).mean()  # Eq. 7.
        l_vf = (policy.critic0(features)[:, 0] - policy.returns.scale(returns)).square().mean()
        entropy = torch.stack([column.entropy() for column in columns]).sum(0).mean()
        objective = l_clip - settings.vf_coef * l_vf + settings.ent_coef * entropy  # Eq. 9.
        objective -= OVERSHOOT_WEIGHT * overshoot(columns)
        optimizer.zero_grad()
        (-objective).backward()
        nn.utils.clip_grad_norm_(policy.parameters(), settings.max_grad_norm)
        optimizer.step()
        kl, clip_fraction = (ratio - 1 - ratio.log()).mean(), (ratio != clipped).double().mean()
        epochs.append(torch.stack([-l_clip, l_vf, entropy, kl, clip_fraction, explained_variance]))
    names = [
        "policy_loss",
        "value_loss",
        "entropy",
        "approx_kl",
        "clip_fraction",
        "explained_variance",
    ]
    return dict(zip(names, torch.stack(epochs).mean(0).tolist(), strict=True))


def write(name: str, case: Case) -> None:
    policy = Policy(case)
    fixture.save_start(name, policy, "gaussian", case.space)
    optimizer = torch.optim.Adam(policy.parameters(), case.settings.learning_rate, eps=1e-5)
    updates = []
    for _ in range(2):
        runs = [play(policy, length, ending) for length, ending in RUNS]
        expected = fixture.outcome(policy, **update(policy, optimizer, runs))
        expected["weights"].pop("observations.count", None)
        updates.append({"given": [asdict(run) for run in runs], **expected})
    fixture.save_case(name, asdict(case.settings), updates)
