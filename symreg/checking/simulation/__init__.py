"""A link on random values that meet the equations before it. This finds slips, and proves nothing.

It needs no model, so it serves where the kernel cannot read a link or knows too little of it.

What a link rests on:     contexts
Syntax to terms:          mentions, definitions, letters, translation
Terms to a system:        systems
A system to numbers:      dimensions, chance, examples, evaluation
The numbers to a finding: consequences, mending
"""
