let $sales := <sales>{
  for $i in 1 to 60000 return <sale shop="s{$i * 31 mod 12}" day="{xs:date('2020-01-01') + xs:dayTimeDuration('P1D') * ($i mod 365)}">{$i mod 97}</sale>
}</sales>
for $sale in $sales/sale[matches(@day, '-(0[1-6])-')]
group by $shop := string($sale/@shop)
order by $shop
return <shop name="{$shop}" total="{format-number(sum($sale), '#,###')}" last="{max($sale/@day ! xs:date(.))}"/>
