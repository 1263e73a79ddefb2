"""The default editor: a GSC-GAN that outputs how to warp, shade and retouch the photo itself."""
