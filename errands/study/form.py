"""What a sheet asks."""

CRITERIA = {"relatedness": "Relatedness", "human_likeness": "Human-likeness", "task_completion": "Task completion"}
"""The stem of each rating's two columns, and its name in the results."""
SCALE = range(1, 6)

ITEM, PREFERENCE = "item", "preference"
PROGRAMS = ("program_1", "program_2")
RATINGS = {criterion: (f"{criterion}_1", f"{criterion}_2") for criterion in CRITERIA}
ANSWERS = (*(column for pair in RATINGS.values() for column in pair), PREFERENCE)
COLUMNS = (ITEM, "description", *PROGRAMS, *ANSWERS)

INSTRUCTIONS = """\
Each row of your sheet has a description of a task, and two programs that try to do it. A program is a list of
commands, carried out from top to bottom. Turn on "wrap text" to see them whole.

Rate both programs from 1 (worst) to 5 (best), in whole numbers. Columns that end in _1 are about program_1, and those
that end in _2 are about program_2.

  relatedness       Do the things that the program uses belong to the described task?
  human_likeness    Would a person go about it in this way?
  task_completion   How much of the task is done when the program ends?

Under preference, write 1 or 2 for the program that you would rather have. Write tie only if you cannot choose.

Which program comes first is drawn by lot for each row, so judge every row afresh. Work alone, leave the first four
columns as they are, and save the sheet as CSV (UTF-8).
"""
