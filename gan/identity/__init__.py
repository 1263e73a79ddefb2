"""New pictures of given people: the conditional GANs of Cao, Dulloor and Prasetyo, and more."""
