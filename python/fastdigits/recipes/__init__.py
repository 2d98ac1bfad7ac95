"""The models that the commands offer, and how each is trained and used.

`models` is the one list of them. `training` fits one, `evaluation` scores it, and `inputs` brings
new samples to the form of the training set. Nothing here imports scikit-learn until a model
needs it.
"""
