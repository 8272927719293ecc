"""The scheduled jobs that maintain agents' memory: journal, distill, wiki, patrol and backup."""
