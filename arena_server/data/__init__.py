"""What is stored and what is made from it: rows, exports, ratings, self-play and proofs."""
