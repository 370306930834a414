// The decision is then two presses of Tab away. The autofocus attribute would scroll past the calls.
document.querySelector(".batch-bar")?.focus({ preventScroll: true });
