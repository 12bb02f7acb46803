local keep = argument()
for _, key in ipairs(KEYS) do
  call('PEXPIRE', key, keep)
end
return 1
