"""GSC-GAN as Yadav (2020) describes it, and the models that the thesis compares it with."""
