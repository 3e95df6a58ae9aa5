#compdef clrlens
local -a typed offers
typed=("${(@)words[2,CURRENT]}")
if [[ $typed[-1] == --*=* ]]; then
    typed[-1]=("${typed[-1]%%=*}" "${typed[-1]#*=}")
    compset -P 1 '*='
fi
offers=(${(f)"$(${~words[1]} --complete "${typed[@]}" 2>/dev/null)"})
offers=(${offers%$'\t'})
offers=(${offers/$'\t'/:})
local -i missed=1
_describe clrlens offers && missed=0
if (( ! $#offers || CURRENT == 2 )); then
    _files && missed=0
fi
return missed
