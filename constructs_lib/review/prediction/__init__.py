"""What Terraform is likely to do with a change, worked out without Terraform."""
