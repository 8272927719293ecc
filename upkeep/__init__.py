"""Keeps memory healthy by the clock: journal, distillation, wiki, patrol and backup."""
