"""Sums the ranks' numbers with PyTorch, and prints what this rank knows."""

import datetime
import os

import torch
import torch.distributed as dist

dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=60))
total = torch.tensor([dist.get_rank() + 1])
dist.all_reduce(total)
print(f"rank {dist.get_rank()} local {os.environ['LOCAL_RANK']} sum {total.item()}\n", end="", flush=True)
dist.barrier()
dist.destroy_process_group()
