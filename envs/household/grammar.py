"""The household's 42 actions, spelt as the VirtualHome dataset spells them."""

from envs.commands import Grammar

_ACTIONS_BY_ARITY = (
    "Sleep StandUp WakeUp",
    "Close Cut Drink Drop Eat Find Grab Greet Lie LookAt Move Open PlugIn PlugOut PointAt Pull Push PutObjBack PutOff "
    "PutOn Read Release Rinse Run Scrub Sit Squeeze SwitchOff SwitchOn Touch TurnTo Type Walk Wash Watch Wipe",
    "Pour PutBack PutIn",
)

# LookAt_Short and LookAt_Long can never run, so they are left out and fail as any unknown action does.
GRAMMAR = Grammar(
    arities={action: arity for arity, actions in enumerate(_ACTIONS_BY_ARITY) for action in actions.split()},
    synonyms={"lookat_medium": "lookat"},
    object_names=True,
)
