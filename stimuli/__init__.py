"""Images, landmarks, alignment, masks, warping and pair sets."""
