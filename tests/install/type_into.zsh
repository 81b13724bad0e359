# Starts a shell on a terminal, and types "nncv LINE", Tab and Enter for each line. Prints the arguments that result.
# usage: zsh type_into.zsh SHELL SET_UP LINE...
zmodload zsh/zpty
zpty terminal TERM=dumb $1
zpty -w terminal "$2"
zpty -w terminal 'nncv() { echo "$*" >>~/.called; }; : >~/.called'

# Keys that come before the line editor has started would be read as plain text, so wait for each prompt.
zpty -w terminal "PS1='ready''> '"
for line in ${@[3,-1]}; do
  zpty -r terminal screen '*ready> *'
  zpty -w terminal "nncv $line"$'\t'
done
zpty -w terminal exit
zpty -r terminal >/dev/null
cat ~/.called
