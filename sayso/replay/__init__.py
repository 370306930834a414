"""What a policy would have done with the calls in coding agents' transcripts. It needs no server or database."""
