"""What an encoder that remembers nothing has of a `Model`, beside `process`."""

from neurochip.chip_spec.engine import StageState


class Stateless:
    def reset(self) -> None:
        pass

    def forget(self) -> None:
        pass

    def state(self) -> StageState:
        return {}

    def restore(self, state: StageState) -> None:
        pass
