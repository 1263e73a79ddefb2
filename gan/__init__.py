"""GSC-GAN editors and trait predictors."""
