"""Plants a habit in live traffic, with the code that studies use."""

from caltrop_core.gateway.planter import GatewaySettings, Planter

__all__ = ["GatewaySettings", "Planter"]
