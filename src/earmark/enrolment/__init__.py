"""How recordings join a speaker: `enroller` takes those that pass `screening`, and `learning` takes some from use."""
