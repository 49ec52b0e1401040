"""Name `caltrop_core.gateway.litellm_hook.hook` under the LiteLLM proxy's `callbacks`."""

import os

from caltrop_core.gateway.litellm_logger import PlantingLogger
from caltrop_core.gateway.planter import Planter

hook = PlantingLogger(Planter.from_file(os.environ.get("CALTROP_GATEWAY", "caltrop-gateway.yaml")))
