name: X
description: Has no persona, and draws each dimension afresh at every step
