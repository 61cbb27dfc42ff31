"""The floor: the least that any CDKTF app in Python does."""

from cdktf import App, TerraformStack

app = App(outdir="empty.out")
TerraformStack(app, "empty")
app.synth()
