"""The policies that a store holds: finding one, trying one out, and the league between them."""
