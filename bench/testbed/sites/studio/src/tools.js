import * as echarts from 'echarts';
import * as babel from 'prettier/plugins/babel';
import * as estree from 'prettier/plugins/estree';
import * as flow from 'prettier/plugins/flow';
import { format } from 'prettier/standalone';
import ts from 'typescript';

export async function compile(source) {
  const output = await format(ts.transpile(source), { parser: 'babel', plugins: [babel, estree, flow] });
  echarts.init(document.body).setOption({ series: [{ type: 'pie', data: [source.length, output.length] }] });
}
